left_topic: /image_raw
right_topic: none
camera_hint: >-
  Start the driver with `ros2 run usb_cam usb_cam_node_exe`; if it publishes under another name,
  give that as left_topic.

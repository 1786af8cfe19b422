# realsense2_camera, with its default camera_namespace and camera_name.
left_topic: /camera/camera/color/image_raw
depth_topic: /camera/camera/aligned_depth_to_color/image_raw
camera_hint: >-
  Start the driver with `ros2 launch realsense2_camera rs_launch.py align_depth.enable:=true`.

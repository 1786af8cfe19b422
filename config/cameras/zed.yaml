# zed_wrapper, with its default camera_name. The second name is that of versions before 5.1.
left_topic: /zed/zed_node/rgb/color/rect/image|/zed/zed_node/rgb/image_rect_color
depth_topic: /zed/zed_node/depth/depth_registered
camera_hint: Start the driver with `ros2 launch zed_wrapper zed_camera.launch.py camera_model:=MODEL`.

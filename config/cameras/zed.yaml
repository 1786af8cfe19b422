# zed_wrapper 5.1 and later, with its default camera_name.
left_topic: /zed/zed_node/rgb/color/rect/image
depth_topic: /zed/zed_node/depth/depth_registered
camera_hint: With a zed_wrapper before 5.1, add left_topic:=/zed/zed_node/rgb/image_rect_color.

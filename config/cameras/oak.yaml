# depthai_ros_driver, with its default name.
left_topic: /oak/rgb/image_rect
depth_topic: /oak/stereo/image_raw
camera_hint: depthai_ros_driver needs rectify_rgb:=true, and stereo.i_align_depth set to true.

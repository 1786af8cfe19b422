# depthai_ros_driver, with its default name. Only version 2 has the rectified image.
left_topic: /oak/rgb/image_rect|/oak/rgb/image_raw
depth_topic: /oak/stereo/image_raw
camera_hint: >-
  depthai_ros_driver must align the depth: stereo.i_aligned in version 3, or stereo.i_align_depth.

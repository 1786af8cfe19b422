# A view as the memory stores it.
uint64 id    # 0 until it is stored
uint8[] jpeg
uint8[] mask_png  # may be empty
sensor_msgs/RegionOfInterest box

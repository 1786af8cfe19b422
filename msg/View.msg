# A picture of one object.
sensor_msgs/Image crop            # the object with a margin around it
sensor_msgs/Image mask            # mono8, the crop's size, nonzero on the object; may be empty
sensor_msgs/RegionOfInterest box  # the object within the crop; all zeros means the whole crop

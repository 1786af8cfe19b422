uint64 track_id                   # never used twice; another detector may send 0 if it does not track
sensor_msgs/RegionOfInterest roi  # tight, in the pixels of the left or colour image as published
bool has_position
geometry_msgs/Point position      # centroid of the visible points; metres, optical frame
geometry_msgs/Vector3 size        # extent of those points along the same axes; from stereo, z is 0
View view
bool is_incidental                # a take learns it only if it is asked for by its track id
uint64 found_id                   # the taught object that a search took it for, or 0
float32 found_confidence
# If it stands on the supporting plane: x, y and z of each corner of its convex outline there.
float32[] footprint
float32 height                    # above that outline
bool is_cut_off                   # by the picture's edge

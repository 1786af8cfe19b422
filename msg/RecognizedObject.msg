uint64 track_id
uint64 object_id                  # of the taught object, as in list_objects; 0 when unknown
string label                      # empty when unknown
string category                   # also set for an unknown object of a known kind
float32 confidence                # probability that the best candidate is this object
Candidate[] candidates            # best first, filled when unknown too
uint64 nearest_view               # the id of the best candidate's most similar view, as in list_views
sensor_msgs/RegionOfInterest roi  # tight, in the pixels of the left or colour image as published
bool has_position
geometry_msgs/Point position      # centroid of the visible points; metres, optical frame
geometry_msgs/Vector3 size        # extent of those points along the same axes; from stereo, z is 0

uint64 object_id
string label
string category
float32 confidence
bool in_view
builtin_interfaces/Time last_seen  # the stamp of that image
string camera                      # that saw it, as in TrackedObjects
uint64 track_id                    # 0 unless it is in view
sensor_msgs/RegionOfInterest roi   # in that image
bool has_pose
geometry_msgs/PoseStamped pose     # of the centre of its box
geometry_msgs/Vector3 size         # along the box's own axes
# True: the box stands on a surface, with z up and x along its longer side.
# False: it only encloses the visible points, with the camera's axes.
bool is_upright
string place                       # in words, such as "0.63 m ahead and 0.10 m to my left"; may be empty

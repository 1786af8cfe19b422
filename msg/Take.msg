# One showing of one object. It is published once it is learnt, and again if it is renamed or taken back.
string id  # UUID
string label
string category
uint64 track_id
sensor_msgs/RegionOfInterest box  # in the first frame
builtin_interfaces/Time start     # stamps of the first and the last frame
builtin_interfaces/Time end
uint32 views
bool taken_back  # it was undone or deleted, or its views now belong to several objects

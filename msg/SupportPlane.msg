# The surface that the objects stand on, in the optical frame.
std_msgs/Header header
bool is_found
float64[4] coefficients  # ax + by + cz + d = 0; (a, b, c) is the unit normal, and points up
float32[] outline        # x, y and z of each corner of its visible part

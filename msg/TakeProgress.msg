bool running
string label
float32 progress  # 0 to 1
uint32 views      # distinct views so far
uint32[] sides    # for each side that it has shown so far, the number of views
PackedView[] side_views  # a small picture of each side; empty unless the sides have changed
string hint       # what would help, such as "turn it round"

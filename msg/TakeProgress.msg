bool running
string label
float32 progress  # 0 to 1
uint32 views      # distinct views so far
string hint       # what would help, such as "turn it round"

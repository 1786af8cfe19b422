# A weak spot of the memory.
string kind  # duplicate, confusable, weak or misfiled
string advice
uint64 object_id
uint64 other_id  # 0 for a weak object
uint64 view_id   # of a misfiled view

# What the memory now says that a take shows.
string take_id
string label
string category
bool withdrawn  # its views are undone, deleted, or divided among several objects

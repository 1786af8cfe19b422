uint64 object_id  # stays the same through renames, and is never given to another object
string label      # empty for a background
string category
uint32 views
uint64 first_view  # its id, in list_objects

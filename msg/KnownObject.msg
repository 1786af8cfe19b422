string label
string category
uint32 views

# One entry of the memory's history.
uint64 id
string kind         # lesson, correction, background, rename, category, merge, delete, forget, restore or import
string description  # such as "renaming mug to cup"
builtin_interfaces/Time time  # when it was first made, by the wall clock
bool undone

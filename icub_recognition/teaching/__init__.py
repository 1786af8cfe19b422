"""Takes, and the dialogue with the teacher."""

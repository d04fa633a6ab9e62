"""Labs: exercises with instructions, a starting program, and checks."""

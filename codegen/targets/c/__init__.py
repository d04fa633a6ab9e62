"""The generator of C and C++, which differ only in their arrays."""

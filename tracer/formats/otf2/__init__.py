"""OTF2, read and written here: its own library has no wheels but for Linux on x86, and trusts the files it reads."""

# The build writes this module.
VERSION: str
MPI_LIBRARY: str

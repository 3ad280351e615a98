mote_test(io mote_io mote_frontend ${NETCDF_LIBRARY})

mote_layer(inference mote_kernels)

mote_layer(frontend mote_diagnostics)

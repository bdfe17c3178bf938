"""The accuracy protocols, run through the pipeline that the daemon uses."""

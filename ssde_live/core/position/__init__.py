"""Where a sound is, from the differences in its time of arrival at the inputs of one source."""

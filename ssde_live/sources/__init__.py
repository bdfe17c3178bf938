"""Where audio comes from: sound cards, cameras and recordings."""

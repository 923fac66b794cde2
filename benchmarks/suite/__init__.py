"""The fixed problems and the drivers with which nextrun is compared with its peers."""

"""Learning the weights: the schedule of epochs, one epoch, and one step."""

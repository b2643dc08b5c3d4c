"""Each pane turns the state into lines."""

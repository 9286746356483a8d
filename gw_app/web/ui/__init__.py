"""The controls and pictures that the tabs are made of."""

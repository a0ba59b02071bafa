"""The clusters as an analyst keeps them: their lasting numbers and names, and how they divide."""

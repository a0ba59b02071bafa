"""The dendrogram and the flow diagram, which show how clusters split as k grows."""

"""The panels of the Explore page. Each talks to the document, and never to another panel."""

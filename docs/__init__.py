"""The manual. It is a package so that it is installed, and Help can open it offline."""

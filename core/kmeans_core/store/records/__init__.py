"""What project and model files hold."""

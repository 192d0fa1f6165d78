"""What each route does, once its caller and its input have been checked."""

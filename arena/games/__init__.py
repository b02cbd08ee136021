"""The built-in games. Each is an ``arena.Rules``, as a game in a plugin file is."""

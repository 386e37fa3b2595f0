"""What cells hold: ids, lists, numbers, times and labels, as people and programs write them."""

plant: {description: read_note}

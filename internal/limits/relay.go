package limits

// Partitions is how many subjects a feed can be split among.
const Partitions = 256

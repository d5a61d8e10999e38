# The demo's bags are simulated from this recipe. `bagsight data add` removes it.
format: 1
seed: 0
threat_scans: 420
benign_scans: 300
photos_per_class: 20
class_weights: {gun: 3, knife: 2, wrench: 2, pliers: 3, scissors: 1.5}

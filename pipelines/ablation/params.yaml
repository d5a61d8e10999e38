format: 1
family: faster_rcnn  # the paper's, for every arm but `default`; null: detector.family
steps: 900  # for every arm, so that more data is not more training
ratio: 1.3  # added scans for each threat scan; the paper adds 10,000 to about 7,500
arms: [base, transf, transl, gen, gen_transl, transl_transf, gen_transf, gen_transl_transf, benign, real, default]
seeds: [0]
# These arms also get these seeds, which measures the noise between seeds.
repeated_arms: [base, gen_transf, benign, real]
more_seeds: [1, 2]

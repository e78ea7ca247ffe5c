from spark_kmeans.cli import main

main()

"""Lists the papers that a report's methods may cite, keyed by first author."""

REFERENCES = {
    "Arthur": "Arthur, D. and Vassilvitskii, S. (2007). k-means++: The advantages of careful "
    "seeding. Proceedings of the 18th ACM-SIAM Symposium on Discrete Algorithms, 1027–1035.",
    "Biernacki": "Biernacki, C., Celeux, G. and Govaert, G. (2000). Assessing a mixture model for "
    "clustering with the integrated completed likelihood. IEEE Transactions on Pattern Analysis "
    "and Machine Intelligence, 22(7), 719–725.",
    "Bonald": "Bonald, T., Charpentier, B., Galland, A. and Hollocou, A. (2018). Hierarchical "
    "graph clustering using node pair sampling. arXiv:1806.01664.",
    "Campello": "Campello, R. J. G. B., Moulavi, D. and Sander, J. (2013). Density-based "
    "clustering based on hierarchical density estimates. Advances in Knowledge Discovery and Data "
    "Mining, Lecture Notes in Computer Science 7819, 160–172.",
    "Dempster": "Dempster, A. P., Laird, N. M. and Rubin, D. B. (1977). Maximum likelihood from "
    "incomplete data via the EM algorithm. Journal of the Royal Statistical Society B, 39, 1–38.",
    "Dixon": "Dixon, J. K. (1979). Pattern recognition with partly missing data. IEEE Transactions "
    "on Systems, Man, and Cybernetics, 9(10), 617–621.",
    "Goodman": "Goodman, L. A. (1974). Exploratory latent structure analysis using both "
    "identifiable and unidentifiable models. Biometrika, 61, 215–231.",
    "Helgeson": "Helgeson, E. S., Vock, D. M. and Bair, E. (2021). Nonparametric cluster "
    "significance testing with reference to a unimodal null distribution. Biometrics, 77(4), "
    "1215–1226.",
    "Hennig": "Hennig, C. (2007). Cluster-wise assessment of cluster stability. Computational "
    "Statistics & Data Analysis, 52(1), 258–271.",
    "Holm": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics, 6(2), 65–70.",
    "Karypis": "Karypis, G., Han, E.-H. and Kumar, V. (1999). Chameleon: Hierarchical clustering "
    "using dynamic modeling. Computer, 32(8), 68–75.",
    "Korn 1990": "Korn, E. L. and Graubard, B. I. (1990). Simultaneous testing of regression "
    "coefficients with complex survey data: Use of Bonferroni t statistics. The American "
    "Statistician, 44(4), 270–276.",
    "Korn 1998": "Korn, E. L. and Graubard, B. I. (1998). Confidence intervals for proportions "
    "with small expected number of positive counts estimated from survey data. Survey "
    "Methodology, 24(2), 193–201.",
    "Kruskal": "Kruskal, W. H. and Wallis, W. A. (1952). Use of ranks in one-criterion variance "
    "analysis. Journal of the American Statistical Association, 47(260), 583–621.",
    "Lloyd": "Lloyd, S. P. (1982). Least squares quantization in PCM. IEEE Transactions on "
    "Information Theory, 28(2), 129–137.",
    "Lumley 2004": "Lumley, T. (2004). Analysis of complex survey samples. Journal of Statistical "
    "Software, 9(8), 1–19.",
    "Lumley": "Lumley, T. and Scott, A. J. (2013). Two-sample rank tests under complex sampling. "
    "Biometrika, 100(4), 831–842.",
    "von Luxburg": "von Luxburg, U. (2007). A tutorial on spectral clustering. Statistics and "
    "Computing, 17(4), 395–416.",
    "McIntyre": "McIntyre, R. M. and Blashfield, R. K. (1980). A nearest-centroid technique for "
    "evaluating the minimum-variance clustering procedure. Multivariate Behavioral Research, "
    "15(2), 225–238.",
    "Rao": "Rao, J. N. K. and Scott, A. J. (1984). On chi-squared tests for multiway contingency "
    "tables with cell proportions estimated from survey data. The Annals of Statistics, 12(1), "
    "46–60.",
    "Rousseeuw": "Rousseeuw, P. J. (1987). Silhouettes: A graphical aid to the interpretation and "
    "validation of cluster analysis. Journal of Computational and Applied Mathematics, 20, 53–65.",
    "Schwarz": "Schwarz, G. (1978). Estimating the dimension of a model. The Annals of Statistics, "
    "6(2), 461–464.",
    "Ward": "Ward, J. H. (1963). Hierarchical grouping to optimize an objective function. Journal "
    "of the American Statistical Association, 58(301), 236–244.",
    "Welch": "Welch, B. L. (1951). On the comparison of several mean values: An alternative "
    "approach. Biometrika, 38(3/4), 330–336.",
    "Wilson": "Wilson, E. B. (1927). Probable inference, the law of succession, and statistical "
    "inference. Journal of the American Statistical Association, 22(158), 209–212.",
}

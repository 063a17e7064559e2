# A generalised additive model of counts from a survey: smooth effects of place, depth and season, and a random
# effect for each vessel, with the smoothness chosen by REML.
suppressPackageStartupMessages(library(mgcv))
set.seed(1)
hauls <- 3000
d <- data.frame(east = runif(hauls), north = runif(hauls), depth = runif(hauls, 10, 200),
                day = runif(hauls, 0, 365), vessel = gl(20, 1, hauls))
d$count <- with(d, rpois(hauls, exp(1 + sin(5 * east) * cos(4 * north) - ((depth - 80) / 90)^2 +
                                    0.5 * sin(2 * pi * day / 365) + rnorm(20, sd = 0.3)[vessel])))

fit <- gam(count ~ s(east, north, k = 80) + s(depth) + s(day, bs = "cc") + s(vessel, bs = "re"),
           family = poisson, data = d, method = "REML")
cat(sprintf("result %.12g\n", fit$gcv.ubre))

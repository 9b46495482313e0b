# The lesson's ladder by the normal equations. Prints the seconds inside R, and the last test R².
#   Rscript benchmarks/ladder.R boston.csv
raw <- read.csv(commandArgs(TRUE)[1])
started <- Sys.time()
train <- raw$split == "train"
scaled <- data.frame(scale(raw[1:13]), medv = raw$medv)
for (k in 1:5) {
  x <- model.matrix(as.formula(if (k == 1) "medv ~ ." else paste0("medv ~ .^", k)), scaled)
  gram <- crossprod(x[train, ])
  diag(gram)[-1] <- diag(gram)[-1] + 0.001
  root <- chol(gram)
  slopes <- backsolve(root, backsolve(root, crossprod(x[train, ], raw$medv[train]), transpose = TRUE))
  missed <- raw$medv - x %*% slopes
  r2 <- 1 - sum(missed[!train]^2) / sum((raw$medv[!train] - mean(raw$medv[!train]))^2)
}
cat(as.numeric(Sys.time() - started, units = "secs"), r2, "\n")

# glmnet for lasso.py: Rscript lasso.R FOLDER ORDER TOLERANCE path|cv
suppressMessages(library(glmnet))
args <- commandArgs(trailingOnly = TRUE)
read <- function(name) {
  file <- file.path(args[1], name)
  readBin(file, "double", file.size(file) / 8)
}
y <- read("y")
grid <- read("grid")
x <- matrix(read("x"), nrow = length(y), byrow = TRUE)
tolerance <- as.numeric(args[3])
glmnet.control(fdev = 0, devmax = 1) # fit every penalty on the grid
invisible(cv.glmnet(x[1:50, ], y[1:50], nfolds = 5)) # loads whatever is loaded on first use
cpu <- function() sum(proc.time()[1:2])

start <- cpu()
columns <- model.matrix(as.formula(paste0("~ 0 + .^", args[2])), as.data.frame(scale(x)))
if (args[4] == "cv") {
  fit <- cv.glmnet(columns, y, lambda = grid, foldid = rep_len(1:5, length(y)),
                   standardize = FALSE, thresh = tolerance, maxit = 1e7)
  cat(cpu() - start)
} else {
  fit <- glmnet(columns, y, lambda = grid, standardize = FALSE, thresh = tolerance, maxit = 1e7)
  errors <- colMeans((y - predict(fit, columns))^2)
  cat(sprintf("%.17g", errors / 2 + grid * colSums(abs(as.matrix(fit$beta)))))
}

"""A task's data and metric in the forms that pandas, scikit-learn and Hugging Face take."""

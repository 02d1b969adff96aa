/* Every format of tables, in the order in which they are tried. FORMAT(NAME) stands for
 * lam_NAME_format, which is `data.format: NAME`. The last one takes any file. */
#ifndef LAM_DATA_FORMATS_LIST_H
#define LAM_DATA_FORMATS_LIST_H

#define LAM_FORMATS(FORMAT)                                                                        \
    FORMAT(npy)                                                                                    \
    FORMAT(npz)                                                                                    \
    FORMAT(idx)                                                                                    \
    FORMAT(fcs)                                                                                    \
    FORMAT(picture)                                                                                \
    FORMAT(mtx)                                                                                    \
    FORMAT(arff)                                                                                   \
    FORMAT(cls)                                                                                    \
    FORMAT(lrn)                                                                                    \
    FORMAT(libsvm)                                                                                 \
    FORMAT(sompak)                                                                                 \
    FORMAT(csv)

#endif

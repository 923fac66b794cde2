"""Small sheets as chemists keep them."""

LIGANDS = """\
Ligand screen, notebook 4
Entry,Ligand,Temp,Time,Yield,Notes
1,PPh3,rt,16,trace,
2,PPh3,60,16,23,
3,XPhos,60,4,67,
4,XPhos,80,4,81,clean
5,dppf,rt,16,n.r.,SM back
6,dppf,80,8,44,
7,SPhos,60,8,58,
8,SPhos,80,2,72,
"""
COUPLINGS = """\
Amide couplings week 12
entry,reagent,temp,time,yield,notes
1,HATU,rt,2 h,85%,
2,EDC,rt,overnight,trace,sticky
3,T3P,50,30 min,62%,
4,HATU,0,4 h,71%,
5,EDC,rt,1 h,quant.,clean
"""
UNDETECTED = """\
Run,Temp (°C),Time (h),Yield (%),Impurity (%)
1,40,2,50,n.d.
2,60,4,70,n.d.
3,80,2,85,0.9
4,100,1,88,1.6
5,70,3,80,n.d.
"""
VIABILITY = """\
Serum,Glucose,Via1,Via2,Via3,Via4
14.2,8.8,36.0,53.7,43.3,38.6
8.2,8.4,65.2,57.8,61.9,59.9
14.7,2.4,62.1,59.8,,
2.1,5.9,57.6,54.9,58.7,64.7
9.5,6.6,77.9,68.3,69.2,68.0
6.3,8.5,51.2,54.3,49.8,
12.2,6.3,65.6,69.7,79.9,66.6
3.4,2.1,59.7,64.6,,
13.2,5.0,73.9,63.6,64.3,62.8
8.6,4.9,83.4,86.0,88.4,71.7
"""
BLENDS = """\
Medium A,Medium B,Medium C,Medium D,Viability
62.3,23.8,12.0,1.9,63.5
16.5,41.8,28.1,13.6,57.9
24.2,33.1,17.4,25.3,73.7
15.7,61.1,14.9,8.3,22.5
40.4,23.4,9.3,26.9,79.4
41.9,4.9,10.8,42.4,46.6
40.3,24.9,20.2,14.7,88.0
26.5,10.2,50.8,12.4,42.8
"""
LIMS = """\
Sample ID,Analyte,Result,Units,Analyst,Status
S-1,Hardness,81,N,AB,OK
S-1,Hardness,84,N,AB,OK
S-1,Impurity,<0.05,%,CD,OK
S-1,pH,6.5,,CD,OK
S-2,Hardness,90,N,AB,OK
S-2,Hardness,92,N,AB,OK
S-2,Impurity,0.3,%,AB,OK
S-2,pH,6.9,,AB,OK
S-3,Hardness,70,N,CD,OK
S-3,Impurity,0.1,%,CD,OK
S-3,pH,7.2,,CD,OK
"""
